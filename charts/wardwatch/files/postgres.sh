# The services get a role that owns one database, over TLS only. The superuser exists on the pod's socket alone.
secret=/etc/wardwatch/postgres
alone() { postgres --single -c exit_on_error=on -c log_min_error_statement=panic -D "$1" postgres >/dev/null; }

if [ ! -e "$PGDATA" ]; then # A start that is cut short leaves only a draft.
    rm -rf "$PGDATA.draft"
    initdb --pgdata "$PGDATA.draft" --encoding UTF8 --locale C --data-checksums --auth reject >/dev/null
    printf '%s\n' 'CREATE ROLE wardwatch LOGIN' 'CREATE DATABASE wardwatch OWNER wardwatch' | alone "$PGDATA.draft"
    printf '%s\n' 'local all postgres peer' 'hostssl wardwatch wardwatch all scram-sha-256' >"$PGDATA.draft/pg_hba.conf"
    mv "$PGDATA.draft" "$PGDATA"
fi
chmod 700 "$PGDATA"
rm -f "$PGDATA/postmaster.pid" # Process ids repeat from one container to the next.
echo "ALTER ROLE wardwatch PASSWORD '$(cat $secret/password)'" | alone "$PGDATA"
exec postgres -c listen_addresses='*' -c unix_socket_directories="$PGHOST" -c max_connections=400 \
    -c ssl=on -c ssl_cert_file=$secret/tls.crt -c ssl_key_file=$secret/tls.key -c log_parameter_max_length=0
