#!/bin/sh
# commit-file.sh PATH BLOB COMMIT PARENT SUBJECT: brings the index, the working tree and HEAD to a commit that
# adds one file, or leaves all three as they were. A record that was only staged would slip into the next commit.
git update-index --add --cacheinfo "100644,$2,$1" || exit
git checkout-index --force --index -- "$1" && git update-ref -m "commit: $5" HEAD "$3" "$4" && exit
rm -f -- "$1"
git update-index --force-remove -- "$1"
exit 1
