# Says which past mistakes a pull request repeats, and which cards it puts in doubt or would create.
name: gitmem
on:
  pull_request:
    branches-ignore: [@MEMORY_BRANCH@]
permissions:
  contents: read
  security-events: write # For the SARIF report.
jobs:
  check:
    runs-on: ubuntu-latest
    env:
      GITMEM_SOURCE: @SOURCE@
      BASE: origin/${{ github.base_ref }}
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
      - name: Install gitmem
        working-directory: ${{ runner.temp }}
        run: pipx install "${GITMEM_SOURCE:?run git mem init --ci github --ci-source URL}"
      - name: Fetch the team's memory
        run: git mem pull
      # Exit code 1, a card in doubt, blocks nothing. With fail_on_repeats, a repeat gives 3.
      - name: Check the cards against this change
        run: |
          git mem check --base "$BASE" --format sarif >"$RUNNER_TEMP/gitmem.sarif" || true
          git mem check --base "$BASE" --format markdown >>"$GITHUB_STEP_SUMMARY" || true
          git mem check --base "$BASE" --format github || test $? = 1
      # Code scanning is free for public repositories. If a private one has it, delete that test
      # and add the permission `actions: read`.
      - name: Upload the report
        if: ${{ !cancelled() && !github.event.repository.private }}
        continue-on-error: true
        uses: github/codeql-action/upload-sarif@v4
        with:
          sarif_file: ${{ runner.temp }}/gitmem.sarif
          category: gitmem
      # A card in doubt also outdates committed rules, so only a change to the rules must match.
      - name: Check the committed rules, if there are any
        run: git mem sync --check || git diff --quiet "$BASE...HEAD" -- .claude/rules/gitmem
