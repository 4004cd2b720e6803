mkdir /www && echo welcome >/www/index.html
(sleep 0.5 && touch /ready) &
exec "$@"
