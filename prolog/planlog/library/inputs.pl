:- module(planlog_inputs, [filled_arguments/4]).
:- encoding(utf8).

/** <module> Put the caller's inputs and literal values in the place of expressions

An expression that needs a step's result stays, since no step runs here. The values are marked as leaves.pl describes.
*/

:- use_module(library(apply), [maplist/3]).
:- use_module(library(lists), [nth0/3]).
:- use_module('../language/language', [late_reading/3]).
:- use_module('../language/objects').

%!  filled_arguments(+Op:string, +Arguments, +Inputs:list(pair), -Result) is det.
%
%   Result is arguments(Normal), or faults(Faults) with a Kind-Message for each value that does not fit.

filled_arguments(Op, Arguments, Inputs, Result) :-
    catch(( filled(Inputs, Arguments, Filled), rechecked(Op, Arguments, Filled, Result) ),
          no_field(Key),
          ( format(string(Message), "The value of an expression has no field ~q.", [Key]),
            Result = faults([invalid_args-Message])
          )).

rechecked(_, Arguments, Arguments, arguments(Arguments)) :-
    !.
rechecked(Op, _, Filled, Result) :-
    late_reading(Op, Filled, Reading),
    (   Reading = faults(Worded) -> maplist(fault, Worded, Faults), Result = faults(Faults)
    ;   Reading == arguments(0) -> Result = arguments(Filled)
    ;   Result = Reading
    ).

fault(worded(KindText, Message, _, _, _), Kind-Message) :-
    atom_string(Kind, KindText).

filled(Inputs, {"expr": Expression}, Filled) :-
    !,
    ( value(Inputs, Expression, Value) -> late(Value, Filled) ; Filled = {"expr": Expression} ).
filled(Inputs, Data, Filled) :-
    ( mapped(filled(Inputs), Data, Mapped) -> Filled = Mapped ; Filled = Data ).

value(Inputs, {"input": Name}, Value) :- memberchk(Name-Value, Inputs).
value(_, {"literal": Value}, Value).
value(Inputs, {"list": Items}, Values) :- mapped(value(Inputs), Items, Values).
value(Inputs, {"object": Object}, Values) :- mapped(value(Inputs), Object, Values).
value(Inputs, {"field": [Expression, Key]}, Value) :-
    value(Inputs, Expression, Whole),
    (   ( integer(Key) -> is_list(Whole), nth0(Key, Whole, Found) ; object_value(Whole, Key, Found) )
    ->  Value = Found
    ;   throw(no_field(Key))
    ).

late(Value, Late) :-
    (   mapped(late, Value, Mapped) -> ( is_list(Mapped) -> Late = Mapped ; Late = 'Late'(Mapped) )
    ;   ( string(Value) ; integer(Value) ) -> Late = 'Late'(Value)
    ;   Late = Value
    ).

% Fails unless the data is a list or an object.
mapped(Goal, Items, Mapped) :-
    is_list(Items),
    !,
    maplist(Goal, Items, Mapped).
mapped(Goal, Object, Mapped) :-
    object_members(Object, Members),
    !,
    maplist(mapped_member(Goal), Members, Others),
    members_object(Others, Mapped).

mapped_member(Goal, Key:Value, Key:Mapped) :-
    call(Goal, Value, Mapped).
