"""What cluster.yaml may say about a Nebius source."""

from typing import Literal

from pydantic import Field

from topoform.providers.common.options import CloudOptions, Url, Variable


class NebiusOptions(CloudOptions):
    project: str | None = Field(None, description="The project's id. The default is that of the CLI profile.")
    name_from: Literal["hostname", "name"] | None = Field(
        None, description="Where node names come from. The default is the hostname, if any instance has one."
    )
    token_env: Variable = Field("NEBIUS_IAM_TOKEN", description="The environment variable that holds an IAM token.")
    credentials_file: str | None = Field(None, description="A service account's credentials file.")
    profile: str | None = Field(None, description="A profile of the Nebius CLI.")
    endpoint: Url | None = Field(None, description="The URL of the gRPC API, if not Nebius's own.")
