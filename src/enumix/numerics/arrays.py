"""Names for array types."""

from typing import Any

import numpy as np

type Array = np.ndarray[Any, Any]
