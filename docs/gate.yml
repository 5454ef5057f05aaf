# Goes in .github/workflows. It takes the benchmark to be a cabal executable named "bench", and the
# repository variable EVSTATS_REPOSITORY to say where evstats is (OWNER/NAME).
name: Performance
on: pull_request
permissions:
  contents: read

jobs:
  gate:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
        with:
          ref: ${{ github.event.pull_request.base.sha }}
          path: base
      - uses: actions/checkout@v4
        with:
          path: head
      - uses: actions/checkout@v4
        with:
          repository: ${{ vars.EVSTATS_REPOSITORY }}
          path: evstats
      - uses: haskell-actions/setup@v2

      - name: Build
        run: |
          evstats/dev build
          for side in base head; do
            (cd "$side" && cabal build bench && cp "$(cabal list-bin bench)" "../$side-bench")
          done

      - name: Compare
        env:
          EVSTATS: evstats/build/evstats
        run: evstats/docs/gate.sh ./base-bench ./head-bench -f markdown >>"$GITHUB_STEP_SUMMARY"
