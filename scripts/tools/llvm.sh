# shellcheck shell=bash
# Needed by: rust::runner::tests::results::coverage_ gates::rust::an_honest
: "${tools:?run scripts/install-tools}"

# Coverage data can only be read by the LLVM that rustc was built with.
major=$(rustc -vV | sed -n 's/^LLVM version: \([0-9]*\).*/\1/p')
"$tools/bin/llvm-cov" --version 2>/dev/null | grep -q "version $major\." && return
folder=$(rustc --print target-libdir)/../bin
if [ ! -x "$folder/llvm-cov" ] && command -v micromamba >/dev/null; then
  from_conda_forge llvm "LLVM $major" "llvm-tools=$major"
  folder=$tools/llvm/bin
elif [ ! -x "$folder/llvm-cov" ]; then
  rustup component add llvm-tools
fi
ln -sf "$folder"/llvm-{cov,profdata} "$tools/bin/"
