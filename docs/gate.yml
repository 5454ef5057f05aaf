# Goes in .github/workflows. It takes the benchmark to be a cabal executable named "bench". It uses
# no secret and no repository variable, as pull requests from forks get neither.
name: Performance
on: pull_request
permissions:
  contents: read
env:
  EVSTATS_REPOSITORY: OWNER/evstats # change this to where you get evstats

jobs:
  gate:
    runs-on: ubuntu-24.04
    steps:
      # This is the pull request merged into its base branch, with both parents.
      - uses: actions/checkout@v4
        with:
          path: head
          fetch-depth: 2
      # The event's base.sha can be older than what was merged into; the first parent cannot.
      - name: Check out the base
        run: git -C head worktree add --detach ../base HEAD^1
      - uses: actions/checkout@v4
        with:
          repository: ${{ env.EVSTATS_REPOSITORY }}
          path: evstats
      - uses: haskell-actions/setup@v2

      - name: Build
        run: |
          evstats/dev build
          for side in base head; do
            (cd "$side" && cabal build bench && cp "$(cabal list-bin bench)" "../$side-bench")
          done

      - name: Compare
        run: |
          evstats/build/evstats compare --run -f markdown ./base-bench ./head-bench \
            >>"$GITHUB_STEP_SUMMARY"
