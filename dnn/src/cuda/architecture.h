#pragma once

namespace ladnn::cuda {

/// The architecture that the kernels which run on `device` were compiled for, such as 90. A newer
/// GPU may be running an older one's code, which lacks the newer instructions.
int compiled_architecture(int device);

}  // namespace ladnn::cuda
