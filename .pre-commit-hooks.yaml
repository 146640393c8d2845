# `verbose` shows the warning about a card in doubt, which a passing hook would hide.
- id: gitmem
  name: gitmem
  description: Mine new commits, keep the rules true, and say which cards a commit puts in doubt.
  entry: git-mem sync
  language: python
  stages: [pre-commit]
  always_run: true
  pass_filenames: false
  verbose: true
- id: gitmem-post-commit
  name: gitmem
  entry: git-mem hook post-commit
  language: python
  stages: [post-commit]
  always_run: true
  pass_filenames: false
- id: gitmem-post-checkout
  name: gitmem
  entry: git-mem hook post-checkout
  language: python
  stages: [post-checkout]
  always_run: true
  pass_filenames: false
- id: gitmem-post-merge
  name: gitmem
  entry: git-mem hook post-merge
  language: python
  stages: [post-merge]
  always_run: true
  pass_filenames: false
- id: gitmem-post-rewrite
  name: gitmem
  entry: git-mem hook post-rewrite
  language: python
  stages: [post-rewrite]
  always_run: true
  pass_filenames: false
