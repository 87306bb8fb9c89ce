# shellcheck shell=bash
# Needed by: cover::dotnet gates::dotnet dotnet::runner::tests::sdk trials::dotnet
: "${tools:?run scripts/install-tools}"

from_conda_forge dotnet "the .NET 10 SDK" dotnet-sdk=10 dotnet-aspnetcore=10
ln -sf "$tools/dotnet/lib/dotnet/dotnet" "$tools/bin/"
