# shellcheck shell=bash
# Needed by: gates::java java::runner::tests::gradle java::runner::tests::maven
: "${tools:?run scripts/install-tools}"

# These fill /usr/share/maven-repo, from which the tests' projects build offline.
from_debian default-jdk-headless maven libcodenarc-groovy-java junit4 junit5 testng libassertj-core-java libjacoco-java \
  libmaven-compiler-plugin-java libmaven-resources-plugin-java libsurefire-java
# Debian's Gradle is too old for JUnit 5. This one runs on the JDK above.
from_conda_forge gradle Gradle --no-deps gradle=8
