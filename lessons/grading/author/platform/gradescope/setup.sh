#!/bin/sh
set -eu
cd /autograder/source
sh install.sh

# An assignment that does not grade as meant fails the build, and not the students.
chmod -R go-rwx /autograder/source
PATH=/opt/warpstep/bin:$PATH warpstep assignment check assignment
