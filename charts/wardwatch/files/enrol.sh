# Enrols this pod as an administrator of $SITE, once the gateway answers.
for _ in $(seq 30); do
    WARDWATCH_CREDENTIALS=/etc/wardwatch/tls wardwatch members invite "pod-$POD" --role admin --site "$SITE" >/tmp/token &&
        wardwatch enrol /tmp/token && exit
    sleep 2
done
exit 1
