"""The page of the watched projects. The rest of the site is open, so this one's address is a secret."""

import hmac

from fastapi import APIRouter, HTTPException, Request, Response

from service.answers.projects import project_list
from service.web.dependencies import Installed
from service.web.pages import page_with_status
from storage.standings import Verdict, stored_token

router = APIRouter(include_in_schema=False)


@router.get("/projects/{token}")
def projects(request: Request, installation: Installed, token: str) -> Response:
    with installation.database.read() as connection:
        expected = stored_token(connection)
    if not (expected and hmac.compare_digest(token.encode(errors="replace"), expected.encode())):
        raise HTTPException(404)
    response = page_with_status(
        request, installation, "projects.html", listed=project_list(installation), verdicts=list(Verdict)
    )
    response.headers["X-Robots-Tag"] = "noindex"
    return response
