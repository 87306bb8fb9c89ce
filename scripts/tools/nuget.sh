# shellcheck shell=bash
# Needed by: cover::dotnet gates::dotnet dotnet::runner::tests::sdk trials::dotnet
: "${tools:?run scripts/install-tools}"

# The real test frameworks, from the folder in PROVEGREEN_NUGET_FEED or else from your own sources.
wanted=$(cat tests/support/dotnet/* | cksum)
if [ "$(cat "$tools/nuget/installed" 2>/dev/null)" != "$wanted" ]; then
  if DOTNET_CLI_TELEMETRY_OPTOUT=1 DOTNET_NOLOGO=1 DOTNET_GENERATE_ASPNET_CERTIFICATE=false \
    dotnet restore tests/support/dotnet --disable-build-servers --verbosity quiet \
    --artifacts-path "$tools/nuget" --packages "$tools/nuget/packages" \
    ${PROVEGREEN_NUGET_FEED:+--source "$PROVEGREEN_NUGET_FEED"}; then
    echo "$wanted" >"$tools/nuget/installed"
  else
    echo "These tests need NuGet packages. Reach a source, or name a folder in PROVEGREEN_NUGET_FEED." >&2
    # Among other groups, it does not keep those from being installed.
    [ $# -gt 1 ] || exit 1
  fi
fi
