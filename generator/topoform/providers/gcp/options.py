"""What cluster.yaml may say about a Google Cloud source."""

from pydantic import Field

from topoform.providers.common.options import CloudOptions, Places, Url


class GcpOptions(CloudOptions):
    project: str | None = Field(
        None, pattern=r"^[a-z0-9][a-z0-9.:-]*$", description="The project id. The default is that of the credentials."
    )
    zones: Places = Field((), description="Keep only instances in these zones. The default is all.")
    filter: str | None = Field(None, description="A Compute Engine filter for live listings, such as labels.pool=gpu.")
    endpoint: Url | None = Field(None, description="The URL of the Compute Engine API, if not Google's own.")
