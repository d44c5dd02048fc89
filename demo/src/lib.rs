//! Generated traffic of an appliance-rental support agent.
