"""What vLLM or SGLang would refuse at start-up, or in the handshake between prefill and decode."""

from collections.abc import Iterator, Mapping, Sequence

from topoform.model.codes import Code
from topoform.model.errors import Key, Problem
from topoform.model.finding import Finding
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
_SAME_ON_BOTH = {
    "vllm": ("--dtype", "--kv-cache-dtype", "--attention-backend", "--speculative-config"),
    "sglang": ("--page-size", "--kv-cache-dtype", "--disaggregation-transfer-backend"),
}
_ADVERTISED = {"vllm": "VLLM_NIXL_SIDE_CHANNEL_HOST", "sglang": "SGLANG_HOST_IP"}


def engine_problems(workload: Workload) -> Iterator[Problem]:
    prefill, decode = workload.roles
    for role in workload.roles:
        yield from _parallelism(workload, role)
        yield from _arguments(workload, role)
        yield from _environment(workload, role)
    yield from _clashing(workload.config.router.args, _ROUTERS_OWN, workload.key("router", "args"))
    for flag in _SAME_ON_BOTH[workload.config.engine]:
        if prefill.flag(flag) != decode.flag(flag):
            yield Problem(
                f"prefill and decode differ in {flag}, which fails the KV transfer",
                "set it in the entry's `args`",
                workload.key(),
            )
    small, large = sorted(role.tensor_parallel for role in workload.roles)
    stages = decode.config.pipeline_parallel
    if workload.config.engine == "vllm":
        if large % small:
            message = (
                f"the roles' tensor parallel sizes are {small} and {large}, and vLLM needs one to divide the other"
            )
            yield Problem(message, "change a role's gpus or tensorParallel", workload.key())
        if stages > 1:
            yield Problem(
                "vLLM refuses pipeline parallelism on decode",
                "use tensorParallel",
                workload.key("decode", "pipelineParallel"),
            )
    elif stages not in (1, prefill.config.pipeline_parallel):
        yield Problem(
            "SGLang needs decode's pipelineParallel to be 1 or prefill's",
            "change one",
            workload.key("decode", "pipelineParallel"),
        )


def engine_findings(workload: Workload) -> Iterator[Finding]:
    prefill, decode = workload.roles
    if prefill.image != decode.image:
        message = (
            f"{workload.name}: the roles have different images; "
            "KV transfer fails unless the engine's version is the same"
        )
        yield Finding(Code.IMAGES_DIFFER, message)
    if workload.config.engine == "sglang" and prefill.tensor_parallel != decode.tensor_parallel:
        message = f"{workload.name}: unequal tensor parallel sizes slow SGLang's KV transfer, except for MLA models"
        yield Finding(Code.UNEQUAL_TP, message, severity="note")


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
    if workload.config.engine == "vllm":
        if config.attention_data_parallel > 1:
            yield Problem("attentionDataParallel is SGLang's", "for vLLM use dataParallel with expertParallel", key)
    elif config.data_parallel > 1 and (config.nodes > 1 or config.attention_data_parallel > 1):
        yield Problem("SGLang's dataParallel needs one node and no attentionDataParallel", "use more replicas", key)
    elif tensor % config.attention_data_parallel:
        yield Problem(
            f"attentionDataParallel does not divide the tensor parallel size {tensor}", "choose a divisor", key
        )


def _arguments(workload: Workload, role: RoleSpec) -> Iterator[Problem]:
    key = _where(workload, role, "args", bool(role.config.args))
    yield from _clashing(role.args, _OURS, key)
    if workload.config.engine == "sglang" and workload.major >= 1 and role.flag("--disable-cuda-graph") is not None:
        yield Problem("SGLang 1.0 removed --disable-cuda-graph", "remove it, or set an older `version`", key)
    if role.config.nodes > 1 and role.flag("--data-parallel-backend") == "ray":
        yield Problem("vLLM refuses the Ray data-parallel backend on several nodes", "remove the flag", key)


def _clashing(args: Sequence[str], ours: Mapping[str, Sequence[str]], key: Key) -> Iterator[Problem]:
    given = [arg.partition("=")[0].replace("_", "-") for arg in args]
    for hint, flags in ours.items():
        yield from (Problem(f"args may not set {flag}", hint, key) for flag in flags if flag in given)
    for arg, flag in zip(args, given, strict=True):
        if flag.startswith("--") and " " in flag:
            yield Problem(f"{arg!r} would be passed as one argument", "give the flag and its value as two items", key)


def _environment(workload: Workload, role: RoleSpec) -> Iterator[Problem]:
    def problem(name: str, message: str, hint: str) -> Problem:
        return Problem(f"{name} {message}", hint, (*_where(workload, role, "env", name in role.config.env), name))

    address = _ADVERTISED[workload.config.engine]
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
    expandable = "expandable_segments:True" in str(role.env.get("PYTORCH_CUDA_ALLOC_CONF"))
    if (
        workload.config.engine == "vllm"
        and expandable
        and role.flag("--enable-cumem-allocator") is None
        and workload.config.transport != "nvlink"
    ):
        yield problem(
            "PYTORCH_CUDA_ALLOC_CONF",
            "has expandable segments, which NIXL refuses",
            "add --enable-cumem-allocator to args",
        )


def _where(workload: Workload, role: RoleSpec, key: str, in_role: bool) -> Key:
    return workload.key(role.name, key) if in_role else workload.key(key)
