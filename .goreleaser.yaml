# Run by scripts/release, which sets $VERSION and fills $GENERATED. See docs/install.md.
version: 2
project_name: hamr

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
      - src: "{{ .Env.GENERATED }}/NOTICES.txt"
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
      - { src: "{{ .Env.GENERATED }}/NOTICES.txt", dst: /usr/share/doc/hamr/NOTICES.txt }
      - { src: "{{ .Env.GENERATED }}/bash", dst: /usr/share/bash-completion/completions/hamr }
      - { src: "{{ .Env.GENERATED }}/zsh", dst: /usr/share/zsh/vendor-completions/_hamr }
      - { src: "{{ .Env.GENERATED }}/fish", dst: /usr/share/fish/vendor_completions.d/hamr.fish }

checksum:
  name_template: checksums.txt
