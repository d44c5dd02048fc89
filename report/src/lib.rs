//! Renders weekly reports and sends notifications.
