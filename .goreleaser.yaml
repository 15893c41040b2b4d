# Run by scripts/release, which sets $VERSION and fills dist/work/generated. See docs/install.md.
version: 2
project_name: hamr
dist: dist/work/built

# Every run is a snapshot: nothing is published, so no remote is needed.
snapshot:
  version_template: "{{ .Env.VERSION }}"

builds:
  - main: ./cmd/hamr
    targets: [linux_amd64, linux_arm64, darwin_amd64, darwin_arm64, windows_amd64, windows_arm64]
    env: [CGO_ENABLED=0]
    flags: [-trimpath, -buildvcs=true]
    ldflags: [-s]

archives:
  - name_template: hamr_{{ .Version }}_{{ .Os }}_{{ .Arch }}
    wrap_in_directory: true
    format_overrides:
      - goos: windows
        formats: [zip]
    files:
      - LICENSE
      - README.md
      - docs
      - src: dist/work/generated/NOTICES.txt
        strip_parent: true

nfpms:
  - formats: [deb]
    file_name_template: hamr_{{ .Version }}_{{ .Arch }}
    maintainer: The hamr authors
    description: |-
      Long-term memory for language models
      hamr sits between a chat client and Ollama, llama.cpp or an OpenAI-compatible
      server, and gives the model what you said in earlier chats.
    license: MIT
    section: utils
    recommends: [ca-certificates]
    suggests: [poppler-utils]
    umask: 0o022
    contents:
      - { src: LICENSE, dst: /usr/share/doc/hamr/copyright }
      - { src: README.md, dst: /usr/share/doc/hamr/README.md }
      - { src: docs, dst: /usr/share/doc/hamr/docs }
      - { src: dist/work/generated/NOTICES.txt, dst: /usr/share/doc/hamr/NOTICES.txt }
      - { src: dist/work/generated/bash, dst: /usr/share/bash-completion/completions/hamr }
      - { src: dist/work/generated/zsh, dst: /usr/share/zsh/vendor-completions/_hamr }
      - { src: dist/work/generated/fish, dst: /usr/share/fish/vendor_completions.d/hamr.fish }

checksum:
  name_template: checksums.txt
