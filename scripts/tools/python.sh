# shellcheck shell=bash
: "${tools:?run scripts/install-tools}"

# python_environment FOLDER LIST installs the packages of tests/tools/LIST.
python_environment() {
  local folder=$tools/$1 list=$2 python=python3
  cmp -s "tests/tools/$list" "$folder/$list" && return
  if ! python3 -c 'import ensurepip, sys; sys.exit(sys.version_info < (3, 10))' 2>/dev/null; then
    from_conda_forge base-python "Python 3.10 or later, with venv" python=3.11
    python=$tools/base-python/bin/python3
  fi
  "$python" -m venv "$folder"
  "$folder/bin/pip" install -q -r "tests/tools/$list"
  cp "tests/tools/$list" "$folder/"
}

python_environment python requirements.txt
# This one has no pytest.
python_environment django django.txt
