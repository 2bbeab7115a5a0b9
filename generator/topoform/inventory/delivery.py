"""The `nodeLabels` and `gitops` sections."""

import re
from typing import Annotated, Literal, Self

from pydantic import Field, field_validator, model_validator

from topoform.formats.settings import DnsLabel, LabelKey, SettingError, Settings
from topoform.model import labels
from topoform.model.names import is_subdomain

_RESERVED = re.compile(r"(?:.*\.)?(?:kubernetes|k8s)\.io/.*|topoform/.*")
_Word = Annotated[str, Field(pattern=r"^[!-~]+$")]


class NodeLabels(Settings):
    delivery: Literal["patch", "nfd"] = Field("patch", description="Partial Nodes, or Node Feature Discovery rules.")
    fabric_labels: tuple[LabelKey, ...] = Field(
        (), description="Keys for the tiers, nearest the node first. Further tiers get no label."
    )
    accelerator_label: LabelKey = labels.DOMAIN
    sync_units: int | None = Field(None, strict=True, ge=1, le=4096, description="Default: by the number of Nodes.")

    @model_validator(mode="after")
    def _usable_keys(self) -> Self:
        keys = [*self.fabric_labels, self.accelerator_label, labels.SUB_DOMAIN]
        for key in keys:
            if keys.count(key) > 1:
                raise SettingError(f"the key {key} is used twice", "give each level its own key")
            if _RESERVED.fullmatch(key) or key in labels.WELL_KNOWN:
                raise SettingError(f"the key {key} belongs to someone else", "use a key under your own domain")
            if self.delivery == "nfd" and "/" not in key:
                raise SettingError(f"NFD would add a prefix to the key {key}", f"write one, as in example.com/{key}")
        return self

    def tier_key(self, tier: int) -> str | None:
        if not self.fabric_labels:
            return f"{labels.TIER_PREFIX}{tier}"
        return self.fabric_labels[tier] if tier < len(self.fabric_labels) else None

    def custom_keys(self) -> list[str]:
        return sorted(key for key in (*self.fabric_labels, self.accelerator_label) if not labels.is_default_key(key))

    def owns(self, key: str) -> bool:
        if key.startswith(labels.TIER_PREFIX) and not self.fabric_labels:
            return True
        return key.startswith(labels.OUR_PREFIX) or key in (
            *self.fabric_labels,
            self.accelerator_label,
            labels.SUB_DOMAIN,
        )


class GitOps(Settings):
    tool: Literal["argocd", "flux"] = "argocd"
    repo: _Word = Field(description="The URL of this repository.")
    revision: _Word = Field("main", description="A branch, a commit, or a full ref such as refs/tags/v1.")
    path: str = Field("", description="The folder of the repository that holds inventory/. Default: its root.")
    destination: _Word | None = Field(
        None,
        description="Argo CD: a cluster's name or URL. Flux: a kubeconfig Secret. Default: the tool's own cluster.",
    )
    project: DnsLabel = Field("default", description="The Argo CD project.")
    namespace: DnsLabel | None = Field(None, description="Where the tool runs. Default: argocd, or flux-system.")
    service_account: str | None = Field(
        None,
        pattern=r"^([a-z0-9-]+[/:])?[a-z0-9.-]+$|^system:serviceaccount:[a-z0-9-]+:[a-z0-9.-]+$",
        description="[NAMESPACE/]NAME of the account that applies, if it is not the tool's usual one.",
    )
    secret: DnsLabel | None = Field(None, description="Flux: the Secret that opens a private repository.")
    slinky_namespace: DnsLabel | None = Field(
        None, description="Flux: where your Slinky HelmRelease is. Default: `namespace`."
    )

    @model_validator(mode="after")
    def _flux_can_use_it(self) -> Self:
        if self.tool == "flux" and not re.match(r"(https?|ssh)://|[\w.-]+@[\w.-]+:", self.repo):
            raise SettingError(f"Flux cannot read {self.repo}", "give an https:// or ssh:// URL")
        if self.tool == "flux" and self.destination and not is_subdomain(self.destination):
            raise SettingError("Flux's destination is the name of a kubeconfig Secret", "name one, or leave it out")
        return self

    @field_validator("repo")
    @classmethod
    def _no_password(cls, repo: str) -> str:
        if re.match(r"https?://[^/]*@|\w+://[^/]*:[^/]*@", repo):
            raise SettingError("the URL holds a credential", "give the credential to Argo CD or Flux as a Secret")
        return repo

    @field_validator("path")
    @classmethod
    def _inside(cls, path: str) -> str:
        parts = [part for part in path.split("/") if part not in ("", ".")]
        if ".." in parts or not all(re.fullmatch(r"[\w .@+-]+", part) for part in parts):
            raise SettingError(
                f"{path!r} is not a plain folder inside the repository", "write a path such as infra/gpu"
            )
        return "/".join(parts)

    @property
    def home(self) -> str:
        return self.namespace or ("argocd" if self.tool == "argocd" else "flux-system")

    @property
    def account(self) -> tuple[str, str] | None:
        """The namespace and name of `serviceAccount`."""
        if not self.service_account:
            return None
        *_, namespace, name = self.home, *re.split("[/:]", self.service_account)
        return namespace, name
