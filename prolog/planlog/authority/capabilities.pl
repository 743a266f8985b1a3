:- module(planlog_capabilities, [needs_capability/2, granted/2, capability_name/2, capability_fault/3]).
:- encoding(utf8).

/** <module> Which ops a caller may use at all

Grants is a list of lists of names. A capability is granted if every list names it, so a resume or a delegation can
only add a list, and so only narrow. A use is one of:

  - op(Op)
  - planned(Op), for `delegate` once its child plan exists
  - tool(Name), for a host's tool
  - instruction(Op), for content that is left to a model
  - caps(Names), for what a `delegate` step hands on
*/

:- use_module(library(lists), [member/2]).
:- use_module('../ops').

%!  needs_capability(+Use, -Name:string) is semidet.

needs_capability(tool(Name), Name).
needs_capability(planned(Op), Name) :-
    needs_capability(op(Op), Name).
needs_capability(op(Op), Name) :-
    op_named(Op, Indicator),
    \+ op_route(Indicator, host_tool),
    op_capability(Indicator, tool(Atom)),
    atom_string(Atom, Name).

%!  granted(+Name:string, +Grants:list(list(string))) is semidet.

granted(Name, Grants) :-
    forall(member(Grant, Grants), ( member(Written, Grant), capability_name(Written, Name) )).

%!  capability_name(+Written:string, ?Name:string) is semidet.
%
%   A grant may be written as `tool(spawn_agent)`, as `spawn_agent`, or as the op that needs it.

capability_name(Written, Name) :-
    (   string_concat("tool(", Rest, Written),
        string_concat(Inner, ")", Rest)
    ->  true
    ;   Inner = Written
    ),
    (   needs_capability(op(Inner), Needed)
    ->  Name = Needed
    ;   Name = Inner
    ).

%!  capability_fault(+Use, +Grants:list, -Fault) is nondet.

capability_fault(Use, Grants, capability_denied(Name)) :-
    needs_capability(Use, Name),
    \+ granted(Name, Grants).
capability_fault(caps(Handed), Grants, capability_widen(Name)) :-
    member(Written, Handed),
    capability_name(Written, Name),
    \+ granted(Name, Grants).
