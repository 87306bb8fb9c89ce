# shellcheck shell=bash
# Needed by: cover::dotnet gates::dotnet dotnet::runner::tests::sdk
: "${tools:?run scripts/install-tools}"

from_conda_forge dotnet "the .NET 10 SDK" dotnet-sdk=10 dotnet-aspnetcore=10
ln -sf "$tools/dotnet/lib/dotnet/dotnet" "$tools/bin/"

# The tests need no package registry: they restore these stand-ins from a folder.
stand_ins=$(find tests/support/dotnet -type f | sort | xargs cat | cksum)
if [ "$(cat "$tools/dotnet-feed/installed" 2>/dev/null)" != "$stand_ins" ]; then
  workshop=$(mktemp -d)
  HOME=$workshop DOTNET_CLI_TELEMETRY_OPTOUT=1 DOTNET_NOLOGO=1 DOTNET_GENERATE_ASPNET_CERTIFICATE=false \
    dotnet pack tests/support/dotnet --disable-build-servers --verbosity quiet \
    --artifacts-path "$workshop" --output "$tools/dotnet-feed"
  rm -rf "$workshop"
  echo "$stand_ins" >"$tools/dotnet-feed/installed"
fi
