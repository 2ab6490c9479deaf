#!/bin/sh
# make's shell under softwarp: /bin/sh, with softwarp's toolkit where a recipe names the usual place of NVIDIA's.
# Only nvcc is replaced. Folders of headers and libraries get ours in front, because they may hold more than we have.
case $* in
*/usr/local/cuda* | */opt/cuda*) ;;
*) exec /bin/sh "$@" ;;
esac
ours=${0%/make/sh}
theirs='"?(/usr/local|/opt)/cuda(-[0-9.]+)?'
target='"?/+(targets/[^/ ]+/)?'
for word; do
    shift
    set -- "$@" "$(printf '%s\n' "$word" | sed -E \
        -e "s#(^|[[:space:];&|(=\`\"'])${theirs#\"?}(\"?)/+bin/+nvcc#\\1$ours\\4/bin/nvcc#g" \
        -e "s#(^|[[:space:]])((-I|-isystem)[ =]*$theirs${target}include)#\\1-I$ours/include \\2#g" \
        -e "s#(^|[[:space:]])(-L *$theirs${target}lib)#\\1-L$ours/lib64 \\2#g")"
done
exec /bin/sh "$@"
