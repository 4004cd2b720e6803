"""A server that is its own authorization server, written with the official SDK: protected.py http | sse."""

import secrets
import socket
import sys
import time

import uvicorn
from mcp.server.auth.provider import AccessToken, AuthorizationCode, RefreshToken, construct_redirect_uri
from mcp.server.auth.settings import AuthSettings, ClientRegistrationOptions
from mcp.server.mcpserver import MCPServer
from mcp.shared.auth import OAuthToken

clients, codes, access, refresh = {}, {}, {}, {}


def issue(client, scopes):
    token = OAuthToken(access_token=secrets.token_hex(), refresh_token=secrets.token_hex(), expires_in=3600)
    held = {"client_id": client.client_id, "scopes": scopes}
    access[token.access_token] = AccessToken(token=token.access_token, resource=url, **held)
    refresh[token.refresh_token] = RefreshToken(token=token.refresh_token, **held)
    return token


class Provider:
    """Approves every sign-in."""

    async def get_client(self, client_id):
        return clients.get(client_id)

    async def register_client(self, client):
        clients[client.client_id] = client

    async def authorize(self, client, params):
        code = secrets.token_hex()
        given = params.model_dump(exclude={"state"})
        codes[code] = AuthorizationCode(code=code, client_id=client.client_id, expires_at=time.time() + 60, **given)
        return construct_redirect_uri(str(params.redirect_uri), code=code, state=params.state)

    async def load_authorization_code(self, client, code):
        return codes.pop(code, None)

    async def exchange_authorization_code(self, client, code):
        return issue(client, code.scopes)

    async def load_refresh_token(self, client, token):
        return refresh.pop(token, None)

    async def exchange_refresh_token(self, client, token, scopes):
        return issue(client, scopes)

    async def load_access_token(self, token):
        return access.get(token)


listener = socket.create_server(("127.0.0.1", 0))
origin = f"http://127.0.0.1:{listener.getsockname()[1]}"
url = origin + ("/sse" if sys.argv[1] == "sse" else "/mcp")
registration = ClientRegistrationOptions(enabled=True, default_scopes=["use"])
settings = AuthSettings(
    issuer_url=origin,
    resource_server_url=url,
    validate_token_resource=True,
    required_scopes=["use"],
    client_registration_options=registration,
)
server = MCPServer("protected", auth_server_provider=Provider(), auth=settings, log_level="ERROR")


@server.tool()
def revoke() -> int:
    count = len(access)
    access.clear()
    return count


print(url, flush=True)
app = server.sse_app() if sys.argv[1] == "sse" else server.streamable_http_app()
uvicorn.Server(uvicorn.Config(app, log_level="error")).run([listener])
