# Downloads from nginx on the loopback: both formats, TLS, a password, redirects and a drive that fills up.
for package in endbase-c endbase-c-static; do
    test "$(cargo tree --package $package --edges normal | grep -cE 'ureq|rustls')" = 0
done

unset {http,https,all,no}_proxy {HTTP,HTTPS,ALL,NO}_PROXY SSL_CERT_DIR
syzygy=${ENDBASE_REFERENCE:+$ENDBASE_REFERENCE/syzygy}
work=$(mktemp -d)
trap 'kill ${nginx:-} ${slow:-} 2>/dev/null || true; cd /; umount -l "$work/small" 2>/dev/null || true; rm -rf "$work"' EXIT
cd "$work"

# Runs `copy`, which has to fail and to say the first argument.
refused() {
    if "$ENDBASE" copy "${@:2}" &>said; then return 1; fi
    grep -F "$1" said || { cat said && return 1; }
}

"$ENDBASE" copy KQvKR --from "$ENDBASE_TABLES" --to www/tables
"$ENDBASE" copy KQvKR --layers dtm --from "$ENDBASE_TABLES" --to dtm
echo '<html>Sorry</html>' >www/sorry.html
echo 'me:{PLAIN}secret' >users
openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -noenc -days 2 -subj /CN=other \
    -keyout other.key -out other.pem 2>/dev/null
openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -noenc -days 2 -subj /CN=mirror \
    -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE -keyout mirror.key -out mirror.pem 2>/dev/null
export SSL_CERT_FILE=$work/mirror.pem

read -r plain secure < <(python3 -c '
import socket
print(*(it.getsockname()[1] for it in [socket.create_server(("127.0.0.1", 0)) for _ in range(2)]))')
http=http://127.0.0.1:$plain https=https://127.0.0.1:$secure
cat >nginx.conf <<CONF
daemon off; master_process off; pid nginx.pid;
events {}
http {
  log_format sizes '\$uri \$body_bytes_sent';
  access_log access.log sizes;
  client_body_temp_path t; proxy_temp_path t; fastcgi_temp_path t; uwsgi_temp_path t; scgi_temp_path t;
  server {
    listen 127.0.0.1:$plain;
    listen 127.0.0.1:$secure ssl;
    ssl_certificate mirror.pem; ssl_certificate_key mirror.key;
    root www;
    location /private/ { alias www/tables/; auth_basic tables; auth_basic_user_file users; }
    location /whole/ { alias www/tables/; max_ranges 0; }
    location /slow/ { alias www/tables/; limit_rate 256k; }
    location /portal/ { try_files /sorry.html =404; }
    location /moved/ { rewrite ^/moved/(.*) $https/tables/\$1 redirect; }
    location /unsafe/ { rewrite ^/unsafe/(.*) $http/tables/\$1 redirect; }
  }
}
CONF
nginx -p "$work" -c nginx.conf -e errors.log &
nginx=$!
until [ "$(ss -Hltnp | grep -c "pid=$nginx,")" = 2 ]; do
    kill -0 $nginx || { cat errors.log && exit 1; }
    sleep 0.1
done

"$ENDBASE" copy --layers dtm --from "$https/tables" --to layer
cmp layer/KQvKR.ebt dtm/KQvKR.ebt
sent=$(awk '$1 == "/tables/KQvKR.ebt" { sum += $2 } END { print sum + 0 }' access.log)
test "$sent" -le $(($(stat -c %s dtm/KQvKR.ebt) + 8 * 4096))
"$ENDBASE" copy --layers dtm --from "$http/whole" --to unranged
cmp unranged/KQvKR.ebt dtm/KQvKR.ebt

"$ENDBASE" copy --from "$http/moved" --to redirected
diff <(sort www/tables/SHA256SUMS) <(cd redirected && sha256sum -- *.ebt | sort)
"$ENDBASE" copy KQvK --from "https://me:secret@127.0.0.1:$secure/private" --to private

# A proxy that tunnels to that server alone, and fails unless it was used.
python - "$secure" "$ENDBASE" copy KQvK --from "$https/tables" --to tunnelled <<'PROXY'
import os, select, socket, socketserver, subprocess, sys, threading
port, tunnels = int(sys.argv[1]), []

class Tunnel(socketserver.StreamRequestHandler):
    def handle(self):
        tunnels.append(list(iter(self.rfile.readline, b"\r\n"))[0])
        client, server = self.request, socket.create_connection(("127.0.0.1", port))
        client.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
        while data := (ready := select.select([client, server], [], [])[0][0]).recv(1 << 16):
            (server if ready is client else client).sendall(data)

proxy = socketserver.ThreadingTCPServer(("127.0.0.1", 0), Tunnel)
threading.Thread(target=proxy.serve_forever, daemon=True).start()
subprocess.run(sys.argv[2:], env=os.environ | {"https_proxy": "%s:%d" % proxy.server_address}, check=True)
assert set(tunnels) == {b"CONNECT 127.0.0.1:%d HTTP/1.1\r\n" % port}, tunnels
PROXY

refused '401 Unauthorized' --from "https://me:wrong@127.0.0.1:$secure/private" --to none
refused 'from HTTPS to plain HTTP' --from "$https/unsafe" --to none
refused 'answers with a web page' KQvK --from "$http/portal" --to none
SSL_CERT_FILE=$work/other.pem refused 'certificate' --from "$https/tables" --to none
test ! -e none

# The names that it asks a Syzygy mirror for are those that python-chess knows.
refused 'the source lacks' --pieces 7 --layers wdl --from "$http/empty" --to none
diff <(sed -n 's|^/empty/\(.*\)\.rtbw .*|\1|p' access.log | sort) \
    <(python -c 'import chess.syzygy; print(*chess.syzygy.tablenames(piece_count=7), sep="\n")' | sort)

mkdir small
mount -t tmpfs -o size=8m tmpfs small
"$ENDBASE" copy KQvK KRvK --from "$http/tables" --to small
refused 'No space left on device' --from "$http/slow" --to small &
slow=$!
until [ -e small/.KQvKR.ebt.copying ]; do kill -0 $slow && sleep 0.1 || exit 1; done
cat /dev/zero >small/filler 2>/dev/null || true
wait $slow
slow=
test ! -e small/KQvKR.ebt
rm small/filler
"$ENDBASE" copy --from "$http/tables" --to small
cmp small/KQvKR.ebt www/tables/KQvKR.ebt

if [ -n "$syzygy" ]; then
    mkdir www/wdl www/dtz
    ln -s "$syzygy"/*.rtbw www/wdl
    ln -s "$syzygy"/*.rtbz www/dtz
    "$ENDBASE" copy --pieces 4 --from "$https/wdl" --from "$https/dtz" --to syzygy | tail -n 1
    test "$(find syzygy -name '*.seal' | wc -l)" = 70
    (cd "$syzygy" && sha256sum --check --quiet "$work/syzygy/SHA256SUMS")
    "$ENDBASE" copy --layers dtm --from "$https/tables" --to syzygy
    "$ENDBASE" probe --dir syzygy "K3r3/8/5k2/Q7/8/8/8/8 w" | grep 'mates in 35'
else
    echo "skipped real Syzygy files: ENDBASE_REFERENCE is not set"
fi
