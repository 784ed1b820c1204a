# Copy to .github/workflows/. Four runners each take a quarter of the suite, and
# one more merges their results. That last job is the one to require: it fails
# on a bad verdict, and also on a shard that is missing or was cut short.
name: tests
on: [push, pull_request]

jobs:
  shard:
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-go@v5
        with:
          go-version: stable
      - run: go install github.com/atfrun/atfrun/cmd/atfrun@latest
      # The deadline stops the run in good order, well before the job's own limit.
      - run: atfrun test -j auto --deadline 50m --shard ${{ matrix.shard }}/${{ strategy.job-total }} -r shard
        timeout-minutes: 60
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: shard-${{ matrix.shard }}
          path: shard
          overwrite: true

  merge:
    needs: shard
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    steps:
      - uses: actions/setup-go@v5
        with:
          go-version: stable
      - run: go install github.com/atfrun/atfrun/cmd/atfrun@latest
      - uses: actions/download-artifact@v4
        with:
          pattern: shard-*
          path: shards
      - run: atfrun report --check shards/*
      - run: atfrun report --format html -o report.html shards/*
        if: always()
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: report
          path: report.html
          overwrite: true
