name: provegreen verify
description: Shows which tests prove a pull request, and stops it if old tests were bent, skipped or dropped.
branding:
  icon: check-circle
  color: green

inputs:
  working-directory:
    description: The project's folder, if it lies below the top of the repository
    default: .
  require-red:
    description: Refuse a change that no test proves
    default: "false"
  min-score:
    description: Refuse a change whose tests notice less than this percentage of its mutants
    default: ""
  self-approval:
    description: Accept a label that the pull request's own author added
    default: "false"
  binary:
    description: The path of a provegreen that is installed already. Otherwise that of this action's release is downloaded
    default: ""
  token:
    description: Reads who added a label. It is not passed to the tests
    default: ${{ github.token }}

outputs:
  status:
    description: done, refused, waiting, bad_input, broken or interrupted
    value: ${{ steps.verify.outputs.status }}
  label:
    description: The label that approves the changes to old tests, if there are any
    value: ${{ steps.verify.outputs.label }}
  report:
    description: The path of the HTML report, if there was a run
    value: ${{ steps.verify.outputs.report }}

runs:
  using: composite
  steps:
    - id: approvals
      shell: bash
      run: node "$GITHUB_ACTION_PATH/action/approvals.mjs"
      env:
        TOKEN: ${{ inputs.token }}
        SELF_APPROVAL: ${{ inputs.self-approval }}

    - id: download
      if: inputs.binary == ''
      shell: bash
      run: node "$GITHUB_ACTION_PATH/action/download.mjs"
      env:
        REPOSITORY: ${{ github.action_repository }}

    - id: verify
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      run: node "$GITHUB_ACTION_PATH/action/verify.mjs"
      env:
        BINARY: ${{ inputs.binary || steps.download.outputs.binary }}
        APPROVED: ${{ steps.approvals.outputs.fingerprints }}
        MIN_SCORE: ${{ inputs.min-score }}
        REQUIRE_RED: ${{ inputs.require-red }}
