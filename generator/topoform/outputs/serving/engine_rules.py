"""What any engine would refuse at start-up, or in the handshake between prefill and decode."""

from collections.abc import Iterator, Mapping, Sequence

from topoform.model.codes import Code
from topoform.model.errors import Key, Problem
from topoform.model.finding import Finding
from topoform.outputs.serving.engines import engine_of
from topoform.outputs.serving.workload import RoleSpec, Workload

_FROM_NODES = "it follows from the role's `nodes`"
_OURS = {
    "use `model`": ("--model", "--model-path"),
    "the router and the probes rely on it": (
        "--host",
        "--port",
        "--disaggregation-mode",
        "--disaggregation-bootstrap-port",
    ),
    _FROM_NODES: (
        "--nnodes",
        "--node-rank",
        "--master-addr",
        "--dist-init-addr",
        "--headless",
        "--data-parallel-hybrid-lb",
    ),
    "use tensorParallel": ("--tensor-parallel-size", "--tp-size", "--tp", "-tp"),
    "use pipelineParallel": ("--pipeline-parallel-size", "--pp-size", "--pp", "-pp"),
    "use dataParallel": ("--data-parallel-size", "--dp-size", "--dp", "-dp"),
    "use attentionDataParallel": ("--attn-dp-size", "--enable-dp-attention"),
    "use expertParallel": ("--ep-size", "--ep", "--expert-parallel-size"),
    "it would change the GPUs that a group needs": ("--prefill-context-parallel-size",),
}
_ROUTERS_OWN = {
    "the Service and the probes rely on it": ("--host", "--port", "--prometheus-port"),
    "it keeps each router to its own slice": (
        "--selector",
        "--prefill-selector",
        "--decode-selector",
        "--service-discovery-namespace",
        "--service-discovery-port",
    ),
}


def engine_problems(workload: Workload) -> Iterator[Problem]:
    engine = engine_of(workload)
    prefill, decode = workload.roles
    for role in workload.roles:
        yield from _parallelism(workload, role)
        yield from _clashing(role.args, _OURS, workload.args_key(role))
        yield from _environment(workload, role)
        yield from engine.role_problems(workload, role)
    yield from _clashing(workload.config.router.args, _ROUTERS_OWN, workload.key("router", "args"))
    for flag in engine.same_on_both_roles:
        if prefill.flag(flag) != decode.flag(flag):
            yield Problem(
                f"prefill and decode differ in {flag}, which fails the KV transfer",
                "set it in the entry's `args`",
                workload.key(),
            )
    yield from engine.transfer_problems(workload)


def engine_findings(workload: Workload) -> Iterator[Finding]:
    prefill, decode = workload.roles
    if prefill.image != decode.image:
        message = (
            f"{workload.name}: the roles have different images; "
            "KV transfer fails unless the engine's version is the same"
        )
        yield Finding(Code.IMAGES_DIFFER, message)
    yield from engine_of(workload).findings(workload)


def _parallelism(workload: Workload, role: RoleSpec) -> Iterator[Problem]:
    config, tensor, key = role.config, role.tensor_parallel, workload.key(role.name)
    if tensor * config.pipeline_parallel * config.data_parallel != config.nodes * config.gpus:
        sizes = f"tensor {tensor} x pipeline {config.pipeline_parallel} x data {config.data_parallel}"
        message = f"a {role.name} group has {config.nodes * config.gpus} GPUs, but its parallelism is {sizes}"
        yield Problem(message, "make the product equal nodes x gpus, or leave tensorParallel out", key)
    elif (heads := workload.config.attention_heads) and heads % max(tensor // config.attention_data_parallel, 1):
        yield Problem(
            f"{heads} attention heads do not divide among {tensor} GPUs of {role.name}",
            "change gpus or tensorParallel",
            key,
        )


def _clashing(args: Sequence[str], ours: Mapping[str, Sequence[str]], key: Key) -> Iterator[Problem]:
    given = [arg.partition("=")[0].replace("_", "-") for arg in args]
    for hint, flags in ours.items():
        yield from (Problem(f"args may not set {flag}", hint, key) for flag in flags if flag in given)
    for arg, flag in zip(args, given, strict=True):
        if flag.startswith("--") and " " in flag:
            yield Problem(f"{arg!r} would be passed as one argument", "give the flag and its value as two items", key)


def _environment(workload: Workload, role: RoleSpec) -> Iterator[Problem]:
    def problem(name: str, message: str, hint: str) -> Problem:
        return Problem(f"{name} {message}", hint, workload.env_key(role, name))

    address = engine_of(workload).address_variable
    if isinstance(value := role.env.get(address), str) and "$(" not in value:
        yield problem(
            address,
            f"is {value}, but each pod must tell its peer its own address",
            "remove it: it comes from the pod's IP",
        )
    for name in ("HF_TOKEN", "HUGGING_FACE_HUB_TOKEN"):
        if isinstance(role.env.get(name), str):
            yield problem(
                name, "would be committed as plain text", "put it in a Secret, and name that in hfTokenSecret"
            )
