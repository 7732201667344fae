# A tag such as v0.1.0 gives a draft release with static binaries and Debian packages, and an image.
name: Release

on:
  push:
    tags: ["v[0-9]+.[0-9]+.[0-9]+"]

permissions:
  contents: read

jobs:
  test:
    uses: ./.github/workflows/test.yml

  build:
    strategy:
      matrix:
        include:
          - { runner: ubuntu-24.04, target: x86_64-unknown-linux-musl }
          - { runner: ubuntu-24.04-arm, target: aarch64-unknown-linux-musl }
    runs-on: ${{ matrix.runner }}
    # Debian 12, so that the package asks for no newer C library than that has.
    container: rust:1.95-bookworm
    timeout-minutes: 90
    defaults:
      run:
        shell: bash
    env:
      TARGET: ${{ matrix.target }}
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - name: Install the tools
        run: |
          apt-get update -qq
          apt-get install -y -qq --no-install-recommends musl-tools dpkg-dev file
          rustup target add "$TARGET"
      - name: Build the static binary
        run: |
          export "CC_${TARGET//-/_}=musl-gcc"
          cargo build --locked --profile production --package crawlsight --target "$TARGET"
          install -D -s "target/$TARGET/production/crawlsight" package/crawlsight
      - name: Check that it is static, has the tag's version, and runs
        run: |
          file package/crawlsight | grep -E 'statically linked|static-pie linked'
          test "$(package/crawlsight --version)" = "crawlsight ${GITHUB_REF_NAME#v}"
          package/crawlsight demo --linger 0s
      - name: Pack it
        run: |
          mkdir dist
          cp LICENSE README.md CHANGELOG.md package
          deploy/notices.sh >package/NOTICES
          tar -czf "dist/crawlsight-$GITHUB_REF_NAME-$TARGET.tar.gz" -C package .
      - name: Build the Debian package, install it and run it
        run: |
          apt-get install -y "$(deploy/debian/build.sh "$PWD/dist")"
          crawlsight demo --linger 0s
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: dist/*
          if-no-files-found: error

  image:
    needs: [test, build]
    strategy:
      matrix:
        include:
          - { runner: ubuntu-24.04, architecture: amd64 }
          - { runner: ubuntu-24.04-arm, architecture: arm64 }
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 60
    permissions:
      contents: read
      packages: write
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - name: Build the image, run it and push it
        env:
          ARCHITECTURE: ${{ matrix.architecture }}
          TOKEN: ${{ github.token }}
        run: |
          image=ghcr.io/${GITHUB_REPOSITORY,,}:${GITHUB_REF_NAME#v}-$ARCHITECTURE
          docker build --tag "$image" .
          docker run --rm "$image" demo --linger 0s
          docker login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<<"$TOKEN"
          docker push "$image"

  publish:
    needs: image
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    permissions:
      contents: write
      packages: write
    env:
      GH_TOKEN: ${{ github.token }}
    steps:
      - uses: actions/download-artifact@v4
        with:
          pattern: "*-linux-musl"
          path: dist
          merge-multiple: true
      - name: Give both images one name
        run: |
          image=ghcr.io/${GITHUB_REPOSITORY,,}:${GITHUB_REF_NAME#v}
          docker login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<<"$GH_TOKEN"
          docker buildx imagetools create --tag "$image" "$image-amd64" "$image-arm64"
      - name: Draft the release
        working-directory: dist
        run: |
          sha256sum -- * >../SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --draft --verify-tag \
            --notes "CHANGELOG.md, in each archive, lists the changes." ./* ../SHA256SUMS
