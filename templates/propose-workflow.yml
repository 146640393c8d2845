# After each merge, offers the lessons that have landed in one pull request to the memory branch.
# It runs only on the default branch, so its token never meets a fork's code.
name: gitmem propose
on:
  push:
    branches: [@DEFAULT_BRANCH@]
  schedule: # Opens the pull request for cards that a clone without `gh` has pushed.
    - cron: "17 5 * * 1-5"
  workflow_dispatch:
permissions: {}
concurrency:
  group: gitmem-propose
  cancel-in-progress: false
jobs:
  propose:
    if: ${{ !github.event.repository.fork }}
    runs-on: ubuntu-latest
    permissions:
      contents: write
      pull-requests: write
    env:
      GITMEM_SOURCE: @SOURCE@
    steps:
      - uses: actions/checkout@v5
        with:
          ref: @DEFAULT_BRANCH@
          fetch-depth: 0
          # Checks on a pull request from the job's own token wait until someone approves them.
          # With another token in this secret, they start by themselves.
          token: ${{ secrets.GITMEM_TOKEN || github.token }}
      - name: Install gitmem
        working-directory: ${{ runner.temp }}
        run: pipx install "${GITMEM_SOURCE:?run git mem init --ci github --ci-source URL}"
      - name: Propose what has landed
        env:
          GH_TOKEN: ${{ secrets.GITMEM_TOKEN || github.token }}
        run: |
          git config user.name "github-actions[bot]"
          git config user.email "41898282+github-actions[bot]@users.noreply.github.com"
          git config gitmem.defaultBranch @DEFAULT_BRANCH_WORD@
          git mem propose --landed
      # Setting this secret is the team's consent to sending the diff of each new fix to the model.
      - name: Have a model study the new fixes
        env:
          GH_TOKEN: ${{ secrets.GITMEM_TOKEN || github.token }}
          ANTHROPIC_API_KEY: ${{ secrets.GITMEM_ANTHROPIC_API_KEY }}
        run: |
          if test -n "$ANTHROPIC_API_KEY"; then
            git mem distill --enable api
            git mem distill --new || studied=$?
            git mem propose --rolling
            exit "${studied:-0}"
          fi
