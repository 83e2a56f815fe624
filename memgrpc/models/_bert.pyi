import numpy as np
from numpy.typing import NDArray

from memgrpc.models.bert_graph import Bert

def available_kernels() -> list[str]: ...

class NativeBert:
    def __init__(
        self,
        bert: Bert,
        max_tokens: int,
        first_token: bool = False,
        threads: int = 1,
        kernel: int = 0,
    ) -> None: ...
    @property
    def input_table(self) -> NDArray[np.uint8]: ...
    def encode(self, ids: list[int], is_alone: bool = False) -> NDArray[np.float32]: ...
