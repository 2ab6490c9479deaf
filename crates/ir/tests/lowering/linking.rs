//! Which definition a name leads to.

use softwarp_ir::{LowerError, Program};

use crate::{entry, link, listing};

/// A function `f` that stores `value`.
fn function(linkage: &str, value: u32) -> String {
    format!("{linkage} .func f() {{ st.global.u32 [0], {value:#x}; ret; }}\n")
}

/// Asserts that the kernel, in a module after `own`, calls the `f` that stores `value`.
fn assert_calls(before: &str, own: &str, after: &str, value: u32) {
    let code = listing(&link(&[before, &format!("{own}{}", entry("call f;")), after]).lower("k").unwrap());
    assert!(code.contains(&format!(" {value:#x}\n")), "{code}");
}

fn initial_bytes(program: &Program, name: &str) -> Result<Vec<u8>, LowerError> {
    let addresses: Vec<u64> = (1..=program.variables().len() as u64).map(|index| index << 32).collect();
    program.initial_bytes(program.find_variable(name).unwrap(), &addresses)
}

#[test]
fn a_visible_definition_beats_a_weak_one_in_any_order() {
    assert_calls(&function(".visible", 1), &function(".weak", 2), "", 1);
    assert_calls("", &function(".weak", 2), &function(".visible", 3), 3);
}

#[test]
fn the_first_weak_definition_serves_everyone() {
    assert_calls(&function(".weak", 1), &function(".weak", 2), "", 1);
}

#[test]
fn an_internal_definition_serves_its_own_module_alone() {
    assert_calls(&function(".visible", 1), &function("", 2), "", 2);
    let program = link(&[&function("", 1), &format!(".extern .func f();\n{}", entry("call f;"))]);
    assert_eq!(program.lower("k").unwrap().missing().len(), 1);
}

#[test]
fn only_kernels_can_be_launched() {
    let program = link(&[&function(".visible", 1), &entry("")]);
    assert_eq!(program.kernel_names().collect::<Vec<_>>(), ["k"]);
    assert_eq!(program.lower("f").unwrap_err().to_string(), "the program has no kernel named f");
}

#[test]
fn initial_values_hold_numbers_and_addresses_from_other_modules() {
    let program = link(&[
        ".visible .const .u16 table[4] = {1, -2};",
        ".extern .const .u16 table[4];\n.global .u64 pointer = generic(table)+2;",
    ]);
    assert_eq!(program.variables().len(), 2);
    assert_eq!(initial_bytes(&program, "table").unwrap()[..4], [1, 0, 0xfe, 0xff]);
    assert_eq!(initial_bytes(&program, "pointer").unwrap(), ((1u64 << 32) + 2).to_le_bytes());
}

#[test]
fn an_initial_value_may_name_an_undefined_function_but_no_undefined_variable() {
    let program =
        link(&[".extern .func pure();\n.extern .global .u32 v;\n.global .u64 a = pure;\n.global .u64 b = v;"]);
    assert!(initial_bytes(&program, "a").is_ok());
    let error = initial_bytes(&program, "b").unwrap_err().to_string();
    assert_eq!(error, "PTX line 7: the initial value of b uses v, which no linked module defines");
}
