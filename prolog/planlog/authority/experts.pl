:- module(planlog_experts, [expert_contract/4, expert_fault/3, delegation_depth/1]).
:- encoding(utf8).

/** <module> The expert registry

It is derived from the op table, so a plan-native op cannot be in it.
*/

:- use_module('../ops').

%!  expert_contract(?Op, ?Expert:atom, ?Capabilities:list, ?Inner:list) is nondet.
%
%   To hand Op to Expert, the caller needs Capabilities. Inner is what the expert itself may need, as Form-Capability:
%   the form of use that needs it. Naming a model grants `model`, and a host's own expert needs nothing from us.

expert_contract(Op, Expert, [Capability], Inner) :-
    expert_owned(Op, Expert),
    op_capability(Op, Capability),
    inner_capabilities(Expert, Inner).

inner_capabilities(write,     ["instruction"-model]).
inner_capabilities(retrieval, []).
inner_capabilities(verify,    []).
inner_capabilities(agent,     ["op"-model]).

%!  expert_fault(+Use, +Experts, -Fault) is semidet.

expert_fault(Use, experts(Hosted, no_model), unknown_expert(Op, Expert)) :-
    Use =.. [Functor, Name],
    op_named(Name, Op),
    expert_contract(Op, Expert, _, Inner),
    atom_string(Functor, Form),
    memberchk(Form-model, Inner),
    \+ memberchk(Name, Hosted).

%!  delegation_depth(-Most:integer) is det.
%
%   How many generations of children a run may have.

delegation_depth(3).
