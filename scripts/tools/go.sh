# shellcheck shell=bash
# Needed by: gates::go go::runner::tests trials::gos_
: "${tools:?run scripts/install-tools}"

from_conda_forge go "Go 1.24 or later" go-nocgo=1.26
ln -sf "$tools"/go/bin/{go,gofmt} "$tools/bin/"
[ -e "$tools/go/sample/built" ] && return

# A test's go.mod takes testify and go-cmp from the copies that this module names.
from_debian golang-github-stretchr-testify-dev golang-github-google-go-cmp-dev
sample=$tools/go/sample
rm -rf "$sample"
mkdir -p "$sample"
printf 'module sample\ngo 1.24\n' >"$sample/go.mod"
for module in github.com/{stretchr/testify,google/go-cmp,davecgh/go-spew,pmezard/go-difflib}@v1.0.0 gopkg.in/yaml.v3@v3.0.0; do
  path=${module%@*}
  copy=$sample/_${path##*/}
  cp -RL "/usr/share/gocode/src/$path" "$copy"
  printf 'module %s\ngo 1.21\n' "$path" >"$copy/go.mod"
  printf 'require %s %s\nreplace %s => "%s"\n' "$path" "${module#*@}" "$path" "$copy" >>"$sample/go.mod"
done

# Compiling the libraries takes longer than all the Go tests, so they share one build cache.
cat >"$sample/a_test.go" <<'GO'
package sample

import (
	_ "github.com/google/go-cmp/cmp"
	_ "github.com/stretchr/testify/suite"
)
GO
printf 'package sample\nfunc F() {}\n' >"$sample/a.go"
for flag in -cover=false -cover; do
  GOCACHE=$tools/go/cache "$tools/bin/go" -C "$sample" test "$flag" >/dev/null
done
touch "$sample/built"
