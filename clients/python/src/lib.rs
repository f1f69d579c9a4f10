//! `endbase._native`: the library's tables as a Python class. `endbase/_native.pyi` has its types.
#![cfg(feature = "extension")]

mod board;
mod errors;
mod like_syzygy;
mod tables;

#[pyo3::pymodule]
mod _native {
    use pyo3::prelude::*;

    #[pymodule_export]
    use super::tables::NativeTables;

    /// A child of `fork` would wait for ever for a global that another thread was just setting up,
    /// so none is left for its first use.
    #[pymodule_init]
    fn set_up_globals(module: &Bound<PyModule>) -> PyResult<()> {
        super::board::Names::get(module.py());
        module.py().get_type::<pyo3::panic::PanicException>();
        endbase_core::processor::Chosen::get();
        Ok(())
    }
}
