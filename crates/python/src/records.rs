//! `load`, and what it returns.

use std::borrow::Cow;
use std::path::PathBuf;

use api::public as td;
use pyo3::exceptions::PyKeyError;
use pyo3::prelude::*;
use pyo3::types::{PyIterator, PyList};

use crate::Shared;
use crate::data::{Data, Object, checked};
use crate::instruction::Instruction;
use crate::record::Record;

#[pyfunction]
#[pyo3(signature = (file, include = None, *, defines = None, llvm = None, root = None, build = None))]
pub fn load(
    py: Python,
    file: PathBuf,
    include: Option<Vec<PathBuf>>,
    defines: Option<Vec<String>>,
    llvm: Option<u32>,
    root: Option<PathBuf>,
    build: Option<PathBuf>,
) -> PyResult<Records> {
    let loader = include.into_iter().flatten().fold(td::Loader::new(), td::Loader::include);
    let loader = defines.into_iter().flatten().fold(loader, td::Loader::define);
    let loader = llvm.into_iter().fold(loader, td::Loader::llvm);
    let loader = root.into_iter().fold(loader, td::Loader::root);
    let loader = build.into_iter().fold(loader, td::Loader::build);
    checked(py, py.detach(|| loader.load(file))).map(|description| Records(description.into()))
}

#[pyclass(frozen, mapping, module = "tdforge")]
pub struct Records(Shared);

impl Records {
    fn wrap(&self, defs: Vec<td::Record>) -> Vec<Record> {
        defs.into_iter().map(|def| Record::new(&self.0, def)).collect()
    }

    fn model<'py, T: Data + Send>(
        &self,
        py: Python<'py>,
        build: impl Send + FnOnce(td::Records) -> td::Result<T>,
    ) -> Object<'py> {
        checked(py, py.detach(|| build(self.0.records())))?.to_python(py)
    }
}

#[pymethods]
impl Records {
    fn __getitem__(&self, name: &str) -> PyResult<Record> {
        self.get(name).ok_or_else(|| PyKeyError::new_err(name.to_owned()))
    }

    fn __contains__(&self, name: &str) -> bool {
        self.0.records().get(name).is_some()
    }

    fn __len__(&self) -> usize {
        self.0.records().all().len()
    }

    fn __iter__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyIterator>> {
        PyList::new(py, self.keys())?.try_iter()
    }

    fn __repr__(&self) -> String {
        format!("<tdforge.Records: {:?}>", self.0)
    }

    fn keys(&self) -> Vec<Cow<'_, str>> {
        self.0.records().all().into_iter().map(td::Record::name).collect()
    }

    fn get(&self, name: &str) -> Option<Record> {
        self.0.records().get(name).map(|def| Record::new(&self.0, def))
    }

    #[pyo3(signature = (class_name = None))]
    fn defs(&self, py: Python, class_name: Option<&str>) -> PyResult<Vec<Record>> {
        let records = self.0.records();
        Ok(self.wrap(checked(py, class_name.map_or_else(|| Ok(records.all()), |class| records.defs(class)))?))
    }

    fn classes(&self) -> Vec<&str> {
        self.0.records().classes()
    }

    #[getter]
    fn files(&self) -> Vec<String> {
        self.0.records().files()
    }

    #[getter]
    fn diagnostics<'py>(&self, py: Python<'py>) -> Object<'py> {
        self.0.records().diagnostics().to_python(py)
    }

    #[getter]
    fn llvm(&self) -> u32 {
        self.0.records().llvm()
    }

    #[getter]
    fn target(&self, py: Python) -> PyResult<String> {
        checked(py, self.0.records().target())
    }

    fn instructions(&self, py: Python) -> PyResult<Vec<Instruction>> {
        let count = checked(py, py.detach(|| self.0.records().instructions().map(|all| all.len())))?;
        Ok((0..count).map(|index| Instruction::new(&self.0, index)).collect())
    }

    fn registers<'py>(&self, py: Python<'py>) -> Object<'py> {
        self.model(py, |records| records.registers())
    }

    fn register_classes<'py>(&self, py: Python<'py>) -> Object<'py> {
        self.model(py, |records| records.register_classes())
    }

    fn features<'py>(&self, py: Python<'py>) -> Object<'py> {
        self.model(py, |records| records.features())
    }
}
