//! The kinds of personal data.

pawl_schemas::word_enum! {
    /// What a personal value is, which decides what its stand-in looks like.
    pub enum Kind {
        /// A person's name, or a part of one.
        Name,
        /// A street address, or a part of one.
        Address,
        Phone,
        Email,
        /// A payment card number, or its last digits.
        Card,
        /// An IBAN or another bank account number.
        BankAccount,
        /// A national, tax, passport, licence or insurance number.
        IdNumber,
        BirthDate,
        /// An IP or MAC address.
        IpAddress,
        /// A vehicle's registration plate.
        Plate,
        /// A user name or handle.
        Username,
        /// A key, token, password or one-time code. Becomes a plain marker.
        Secret,
        /// An embedded file or image. Becomes a plain marker.
        File,
        /// Anything else that is known to be personal.
        Other,
    }
}
