# Says which past mistakes a change repeats, and which cards it puts in doubt or would create.
gitmem-check:
  stage: @STAGE@
  needs: []
  image: python:3.12
  inherit:
    default: [tags]
  rules:
    # The kind of pipeline that the project's other jobs use, or each push would start two.
    - if: @PIPELINE@
    # A merge request's report is shown only if the default branch has one to compare with.
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  variables:
    GIT_DEPTH: "0"
    GITMEM_SOURCE: @SOURCE@
  artifacts:
    when: always
    reports:
      codequality: gitmem-quality.json
  before_script:
    - pip install -q "${GITMEM_SOURCE:?run git mem init --ci gitlab --ci-source URL}"
  script:
    - base=${CI_MERGE_REQUEST_TARGET_BRANCH_NAME:-$CI_DEFAULT_BRANCH}
    - git fetch -q origin "+refs/heads/$base:refs/remotes/origin/$base"
    - git config gitmem.defaultBranch "$CI_DEFAULT_BRANCH"
    - git mem pull
    - git mem check --base "origin/$base" --format gitlab >gitmem-quality.json || true
    # Exit code 1, a card in doubt, blocks nothing. With fail_on_repeats, a repeat gives 3.
    - git mem check --base "origin/$base" || test $? = 1
    # A card in doubt also outdates committed rules, so only a change to the rules must match.
    - git mem sync --check || git diff --quiet "origin/$base...HEAD" -- .claude/rules/gitmem
