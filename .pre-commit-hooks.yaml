# Both judge the commits of a push. Run by hand, they judge the work tree.
- id: provegreen-verify
  name: provegreen verify
  description: Stops a push that breaks, bends or weakens a test. Builds provegreen once.
  # A Python or Node.js hook would put an interpreter of its own before the project's.
  language: rust
  entry: &verify >-
    sh -c 'provegreen verify ${PRE_COMMIT_TO_REF:+"$PRE_COMMIT_FROM_REF..$PRE_COMMIT_TO_REF"} "$@"; status=$?;
    [ $status != 3 ] || echo "If you meant these changes, push with --no-verify."; exit $status' --
  stages: [pre-push, manual]
  always_run: true
  pass_filenames: false
  minimum_pre_commit_version: 3.2.0

- id: provegreen-verify-system
  name: provegreen verify
  description: The same, with the provegreen on PATH.
  language: system
  entry: *verify
  stages: [pre-push, manual]
  always_run: true
  pass_filenames: false
  minimum_pre_commit_version: 3.2.0
