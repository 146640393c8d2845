# After each merge, offers the lessons that have landed in one merge request to the memory branch.
# GITMEM_TOKEN is an access token with write_repository. Make the variable protected and limit it
# to the environment below, so that no other job, and no fork's code, can read it.
# With a variable GITMEM_ANTHROPIC_API_KEY, set likewise, a model also studies each new fix.
gitmem-propose:
  stage: @STAGE@
  needs: []
  image: python:3.12
  inherit:
    default: [tags]
  rules:
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH && $CI_PIPELINE_SOURCE =~ /^(push|web|schedule)$/
  resource_group: gitmem-propose
  environment:
    name: gitmem
    action: access
  variables:
    GIT_DEPTH: "0"
    GIT_STRATEGY: clone
    GITMEM_SOURCE: @SOURCE@
  before_script:
    - pip install -q "${GITMEM_SOURCE:?run git mem init --ci gitlab --ci-source URL}"
  script:
    - test -n "${GITMEM_TOKEN:?set this CI/CD variable to an access token with write_repository}"
    - git config user.name gitmem
    - git config user.email "gitmem@noreply.$CI_SERVER_HOST"
    - git config gitmem.defaultBranch "$CI_DEFAULT_BRANCH"
    - git config gitmem.forge gitlab
    # Through the environment, so that the token is not left on the runner's disk.
    - export GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0=remote.origin.pushurl
    - export GIT_CONFIG_VALUE_0="$CI_SERVER_PROTOCOL://gitmem:$GITMEM_TOKEN@${CI_PROJECT_URL#*://}.git"
    - git mem propose --landed
    - |
      if test -n "$GITMEM_ANTHROPIC_API_KEY"; then
        export ANTHROPIC_API_KEY=$GITMEM_ANTHROPIC_API_KEY
        git mem distill --enable api
        git mem distill --new || studied=$?
        git mem propose --rolling
        exit "${studied:-0}"
      fi
