:- module(planlog_options, [given_options/3, source_policy/2, text_string/2]).
:- encoding(utf8).

/** <module> The options of library(planlog), checked

An unknown or repeated option is an error. Passing over `polcy(File)` would give a verdict that looks like a judged one.
*/

:- use_module(library(apply), [foldl/4, maplist/2, maplist/3]).
:- use_module(library(error), [domain_error/2, instantiation_error/1, must_be/2, type_error/2]).
:- use_module(library(readutil), [read_file_to_codes/3, read_file_to_string/3]).
:- use_module('../ops', [op_arity/2]).
:- autoload('../policy/policy', [policy_program/2]).

%!  given_options(+Options:list, +Defaults:dict, -Given:dict) is det.
%
%   Given is Defaults with the value of each option, in which all text is strings.

given_options(Options, Defaults, Given) :-
    must_be(list, Options),
    foldl(given(Defaults), Options, _{}, Named),
    put_dict(Named, Defaults, Given).

given(Defaults, Option, Before, After) :-
    (   \+ ground(Option)
    ->  instantiation_error(Option)
    ;   compound(Option), compound_name_arguments(Option, Name, [Written]), get_dict(Name, Defaults, _)
    ->  ( get_dict(Name, Before, _) -> domain_error(unrepeated_option, Option) ; true ),
        value(Name, Written, Value),
        put_dict(Name, Before, Value, After)
    ;   domain_error(planlog_option, Option)
    ).

value(mode, Mode, Mode) :- !, must_be(atom, Mode), ( memberchk(Mode, [plan, execute]) -> true ; domain_error(mode, Mode) ).
value(releases, Releases, Pairs) :- !, must_be(list, Releases), maplist(release, Releases, Pairs).
value(caps, Names, [Texts]) :- !, must_be(list, Names), maplist(capability, Names, Texts).
value(inputs, Inputs, Pairs) :- !, must_be(list, Inputs), maplist(input, Inputs, Pairs).
value(policy, Source, Policy) :- !, source_policy(Source, Policy).
value(steps, Count, Count) :- !, must_be(positive_integer, Count).
value(time_limit, Seconds, Seconds) :- !, must_be(between(0.0, inf), Seconds).
value(commands, Commands, Texts) :- !, must_be(list(list), Commands), maplist(maplist(text_string), Commands, Texts).
value(ops, Ops, Ops) :- !, must_be(list(atom), Ops), maplist(known_op, Ops).
value(Name, Items, Texts) :- memberchk(Name, [paths, branches]), !, must_be(list, Items), maplist(text_string, Items, Texts).
value(_, Flag, Flag) :- must_be(boolean, Flag).

release(Release, Name-Text) :-
    (   Release = release(Effect, Target)
    ->  text_string(Effect, Name), text_string(Target, Text)
    ;   type_error(release, Release)
    ).

capability(Written, Text) :-
    ( Written = tool(Name) -> text_string(Name, Text) ; text_string(Written, Text) ).

input(Input, Name-Value) :-
    (   Input = (Key = Written)
    ->  text_string(Key, Name), ( integer(Written) -> Value = Written ; text_string(Written, Value) )
    ;   type_error(input, Input)
    ).

known_op(Op) :-
    ( op_arity(Op, _) -> true ; domain_error(op, Op) ).

%!  text_string(+Text, -String:string) is det.
%
%   Text is an atom or a string.

text_string(Text, String) :-
    ( ( atom(Text) ; string(Text) ) -> atom_string(Text, String) ; type_error(text, Text) ).

%!  source_policy(+Source, -Policy) is det.
%
%   Source is a file or text(Text). Policy is policy(Name, Text, Program), or unsound(Name, Text, Faults).

source_policy(Source, Policy) :-
    must_be(ground, Source),
    (   Source = text(Written)
    ->  Name = policy, text_string(Written, Text)
    ;   absolute_file_name(Source, File, [access(read)]), Name = Source, file_text(File, Text)
    ),
    catch(( decoded(Text), policy_program(Text, Program), Policy = policy(Name, Text, Program) ),
          policy_faults(Faults),
          Policy = unsound(Name, Text, Faults)).

% A stream would take bytes that are not UTF-8 for Latin-1, and a rule about such a name would then never apply.
file_text(File, Text) :-
    read_file_to_codes(File, Bytes, [type(binary)]),
    (   ( Bytes = [0xFF, 0xFE|_] ; Bytes = [0xFE, 0xFF|_] ; string_bytes(Read, Bytes, utf8), string_bytes(Read, Again, utf8), Again == Bytes )
    ->  read_file_to_string(File, Text, [bom(true), encoding(utf8), newline(dos)])
    ;   Text = undecodable
    ).

decoded(Text) :-
    ( string(Text) -> true ; throw(policy_faults([fault(0-0, "The file is not UTF-8.", "Save it as UTF-8.")])) ).
