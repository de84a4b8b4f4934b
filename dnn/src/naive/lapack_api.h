// The declarations of LAPACKE and CBLAS, on `std::complex`.
#pragma once

#include <complex>

// NOLINTBEGIN(readability-identifier-naming): LAPACKE chose these names
#define lapack_complex_float std::complex<float>
#define lapack_complex_double std::complex<double>
// NOLINTEND(readability-identifier-naming)
#include <cblas.h>
#include <lapacke.h>

// Every LAPACKE and CBLAS name passes through here, for builds of OpenBLAS that prefix them.
#ifndef LADNN_LAPACK
#define LADNN_LAPACK(name) name
#endif
