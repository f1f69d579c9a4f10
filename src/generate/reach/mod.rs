//! Solving only what one position can reach, and answering from what was solved.
//!
//! ```no_run
//! use endbase_core::{Layers, Tablebase};
//! use endbase_generate::reach::{Goal, Settings, Solver};
//!
//! let solver = Solver::new(None, Settings::at("solved"));
//! let position = "8/5k2/8/R2p4/3P4/7K/r7/8 w".parse()?;
//! solver.solve(&position, Goal::Layers(Layers::ALL), &|_| {}, &false.into())?;
//! println!("{:?}", solver.moves(&position, Layers::ALL)?);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod answers;
mod cache;
mod cost;
mod dtm50;
mod installed;
mod on_demand;
mod plan;
mod refusal;
mod running;
mod settings;
mod solver;

pub use cost::Cost;
pub use on_demand::OnDemand;
pub use refusal::{Obstacle, Refusal, SolveError};
pub use settings::Settings;
pub use solver::{Goal, Solver};
