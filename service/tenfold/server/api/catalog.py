"""What exists, straight from the registries."""

from functools import cache

from fastapi import APIRouter

from tenfold import learners, metrics, synthetic

router = APIRouter(prefix="/v1/catalog", tags=["catalog"])

for _name, _listing in (
    ("learners", learners.catalog),
    ("steps", learners.step_catalog),
    ("metrics", metrics.catalog),
    ("problems", synthetic.catalog),
):
    router.add_api_route(f"/{_name}", cache(_listing), name=f"list_{_name}")
