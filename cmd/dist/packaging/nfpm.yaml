# The .deb and the .rpm. cmd/dist sets the variables, and paths start at the top of the checkout.
name: millrace
arch: ${ARCH}
version: ${PACKAGE_VERSION}
version_schema: none
section: admin
maintainer: Millrace maintainers <maintainers@users.noreply.millrace.example>
homepage: https://github.com/millrace/millrace
description: |-
  Agent that collects, transforms and delivers events
  Millrace runs Apache Flume agent files and Kite morphlines without a JVM.
recommends: [ca-certificates]
umask: 0o022

contents:
  - {src: "${BINARY}", dst: /usr/bin/millrace, expand: true, file_info: {mode: 0o755}}
  - {src: cmd/dist/packaging/millrace.service, dst: /usr/lib/systemd/system/millrace.service, file_info: &public {mode: 0o644}}
  - {dst: /etc/millrace, type: dir, file_info: {mode: 0o755}}
  - {src: cmd/dist/packaging/flume.conf, dst: /etc/millrace/flume.conf, type: config|noreplace, file_info: *public}
  # It may come to hold passwords, and systemd reads it as root.
  - {src: cmd/dist/packaging/millrace.env, dst: /etc/millrace/millrace.env, type: config|noreplace, file_info: {mode: 0o600}}
  - {src: "${STAGE}/completions/millrace.bash", dst: /usr/share/bash-completion/completions/millrace, expand: true, file_info: *public}
  - {src: "${STAGE}/completions/millrace.fish", dst: /usr/share/fish/vendor_completions.d/millrace.fish, expand: true, file_info: *public}
  - {src: "${STAGE}/completions/_millrace", dst: /usr/share/zsh/vendor-completions/_millrace, expand: true, file_info: *public, packager: deb}
  - {src: "${STAGE}/completions/_millrace", dst: /usr/share/zsh/site-functions/_millrace, expand: true, file_info: *public, packager: rpm}
  - {src: README.md, dst: /usr/share/doc/millrace/README.md, file_info: *public}
  - {src: CHANGELOG.md, dst: /usr/share/doc/millrace/CHANGELOG.md, file_info: *public}
  - {src: docs, dst: /usr/share/doc/millrace/docs, type: tree}
  - {src: configs, dst: /usr/share/doc/millrace/configs, type: tree}

scripts:
  postinstall: cmd/dist/packaging/postinstall.sh
  preremove: cmd/dist/packaging/preremove.sh
  postremove: cmd/dist/packaging/postremove.sh

# useradd comes from these.
overrides:
  deb: {depends: [passwd]}
  rpm: {depends: [/usr/sbin/useradd]}
rpm:
  buildhost: localhost
