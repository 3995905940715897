#!/usr/bin/env bash
# for-cpu-time.sh SECONDS SIGNAL COMMAND...: signals the command once it has used that much CPU time.
ticks=$(($1 * $(getconf CLK_TCK)))
"${@:3}" &
while read -ra fields <"/proc/$!/stat" && ((fields[13] + fields[14] < ticks)); do
    sleep 0.2
done
kill -s "$2" $! && { wait $! || true; }
