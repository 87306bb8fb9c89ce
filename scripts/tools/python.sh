# shellcheck shell=bash
: "${tools:?run scripts/install-tools}"

cmp -s tests/tools/requirements.txt "$tools/python/requirements.txt" && return
python=python3
if ! python3 -c 'import ensurepip, sys; sys.exit(sys.version_info < (3, 10))' 2>/dev/null; then
  from_conda_forge base-python "Python 3.10 or later, with venv" python=3.11
  python=$tools/base-python/bin/python3
fi
"$python" -m venv "$tools/python"
"$tools/python/bin/pip" install -q -r tests/tools/requirements.txt
cp tests/tools/requirements.txt "$tools/python/"
