name: test

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  # The project's own checks, with kyua and Wine, on the Debian they are written for.
  debian:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    container:
      image: golang:1.26-bookworm
      # For cgroups, mounts and PID namespaces, and a pid 1 that reaps.
      options: --privileged --init
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # the API is compared with the last release's
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - run: .ci/run

  hosted:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-go@v5
        with:
          go-version-file: go.mod
      - run: go test ./...
      - name: Compare the strategies and question the kernel
        if: ${{ !cancelled() }}
        run: .ci/survey "${{ matrix.os }}"
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: survey-${{ matrix.os }}
          path: dist/survey

  bsd:
    strategy:
      fail-fast: false
      matrix:
        os: [freebsd, netbsd]
    runs-on: ubuntu-latest
    timeout-minutes: 60
    env:
      # A failed test must not stop the results from being copied back.
      GUEST: if dist/kit/run -results dist/results; then touch dist/passed; fi
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-go@v5
        with:
          go-version-file: go.mod
      - run: .ci/kit "${{ matrix.os }}/amd64" dist/kit
      - if: matrix.os == 'freebsd'
        uses: vmactions/freebsd-vm@v1
        with:
          usesh: true
          run: ${{ env.GUEST }}
      - if: matrix.os == 'netbsd'
        uses: vmactions/netbsd-vm@v1
        with:
          usesh: true
          run: ${{ env.GUEST }}
      - uses: actions/upload-artifact@v4
        with:
          name: survey-${{ matrix.os }}
          path: dist/results
      - name: Fail if the guest did
        run: test -e dist/passed
